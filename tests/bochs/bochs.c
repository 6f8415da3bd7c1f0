#define _GNU_SOURCE
#include "bochs.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "guest.h"
#include "protocol.h"

enum { kPage = 4096, kPresent = 3, kTableCount = (MESSAGE - TABLES) / kPage };

static const char kGone[] = "Bochs stopped: an invalid instruction, a misaligned operand or a hang";

static int disk = -1;
static uint64_t message[MESSAGE_SIZE / 8];
static size_t message_words;

// A copy of the guest's page tables, and the memory that it has not used yet.
static uint64_t tables[kTableCount][512];
static size_t tables_used;
static uint64_t next_frame;

static int start(void) {
  memset(tables, 0, sizeof tables);
  tables[0][0] = TABLES + kPage + kPresent;
  tables[1][0] = TABLES + 2 * kPage + kPresent;
  tables_used = 3;
  next_frame = OWN_END;
  return (disk = guest_start()) >= 0;
}

static void begin_message(void (*function)(void)) {
  memset(message, 0, AT_REGIONS);
  message[AT_FUNCTION / 8] = (uintptr_t)function;
  __asm__("mov %%fs:0, %0" : "=r"(message[AT_THREAD / 8]));
  message_words = AT_REGIONS / 8;
}

static size_t words_of_region(size_t size) { return 2 + (size + 7) / 8; }

static void add_region(uintptr_t address, const void* bytes, size_t size) {
  message[message_words] = address;
  message[message_words + 1] = size;
  memcpy(&message[message_words + 2], bytes, size);
  message_words += words_of_region(size);
}

static int exchange(void) {
  message[message_words++] = 0;
  message[AT_SECTORS / 8] = (message_words + 63) / 64;
  const ssize_t size = 8 * message_words;
  const int answer = pwrite(disk, message, size, 0) == size ? guest_serve() : 0;
  if (answer != 0 && pread(disk, message, size, 0) == size) return answer;
  close(disk);
  disk = -1;
  return 0;
}

static const char* lend_page(uintptr_t address) {
  static char complaint[64];
  const uintptr_t page = address / kPage * kPage;
  // A system call reports an unreadable page where a load would crash.
  if (page < OWN_END || pwrite(disk, (const void*)page, kPage, 0) != kPage) {
    snprintf(complaint, sizeof complaint, "touched unmapped memory at %p", (void*)address);
    return complaint;
  }
  if (tables_used + 3 > kTableCount || next_frame == MEMORY_SIZE) return "Bochs is out of memory";
  begin_message(NULL);
  size_t table = 0;
  for (int shift = 39; shift >= 12; shift -= 9) {
    const size_t index = page >> shift & 511;
    uint64_t* entry = &tables[table][index];
    if (*entry == 0) {
      *entry = (shift == 12 ? next_frame : TABLES + kPage * tables_used++) + kPresent;
      add_region(TABLES + kPage * table + 8 * index, entry, 8);
    }
    table = (*entry - TABLES) / kPage;
  }
  next_frame += kPage;
  add_region(page, (const void*)page, kPage);
  return exchange() == DONE ? NULL : kGone;
}

const char* bochs_call(void (*function)(void), const uintptr_t* arguments, size_t argument_count,
                       const struct bochs_region* regions, size_t region_count, int* result) {
  size_t words = AT_REGIONS / 8 + 1;
  for (size_t i = 0; i < region_count; ++i) words += words_of_region(regions[i].size);
  if (argument_count > MOST_ARGUMENTS || words > MESSAGE_SIZE / 8) return "too much for Bochs";
  if (disk < 0 && !start()) return "Bochs did not start: it needs Debian's bochs and bochs-term";
  for (;;) {
    begin_message(function);
    memcpy(&message[AT_ARGUMENTS / 8], arguments, 8 * argument_count);
    for (size_t i = 0; i < region_count; ++i) {
      add_region((uintptr_t)regions[i].start, regions[i].start, regions[i].size);
    }
    const int answer = exchange();
    if (answer == DONE) break;
    const char* failure = answer == FAULT ? lend_page(message[AT_RESULT / 8]) : kGone;
    if (failure) return failure;
  }
  const uint64_t* region = &message[AT_REGIONS / 8];
  for (size_t i = 0; i < region_count; region += words_of_region(regions[i++].size)) {
    memcpy(regions[i].start, region + 2, regions[i].size);
  }
  *result = (int)message[AT_RESULT / 8];
  return NULL;
}
