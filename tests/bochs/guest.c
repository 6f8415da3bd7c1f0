#define _GNU_SOURCE
#include "guest.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bochs.h"
#include "protocol.h"

extern const unsigned char bochs_firmware[FIRMWARE_SIZE];

enum { kPatienceMs = 300000 };

static pid_t bochs;
static int commands, answers;

int bochs_is_installed(void) {
  static int status = -1;
  if (status == -1) status = system("command -v bochs-bin >/dev/null");
  return status == 0;
}

static void become_bochs(const char* folder, int input, int output) {
  char memory[32], disk[128];
  snprintf(memory, sizeof memory, "megs: %d", MEMORY_SIZE >> 20);
  snprintf(disk, sizeof disk, "ata0-master: type=disk, path=disk, cylinders=%d, heads=1, spt=32",
           MESSAGE_SIZE / 512 / 32);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (chdir(folder) != 0) return;
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  setenv("TERM", "dumb", 1);
  // Its debugger takes commands from the pipe. As a script, they bypass the slow line editor.
  execlp("bochs-bin", "bochs-bin", "-q", "-f", "/dev/null", "-rc", "/dev/stdin", memory, disk,
         "cpu: model=tigerlake, ips=4000000, reset_on_triple_fault=0", "romimage: file=rom",
         "display_library: term", "clock: sync=none", "speaker: enabled=0", "sound: driver=dummy",
         "port_e9_hack: enabled=1", "magic_break: enabled=1", "log: /dev/null",
         "panic: action=fatal", (char*)NULL);
}

static int await_answer(void) {
  struct pollfd waiting = {.fd = answers, .events = POLLIN};
  char text[4096];
  ssize_t count;
  while (poll(&waiting, 1, kPatienceMs) == 1 && (count = read(answers, text, sizeof text)) > 0) {
    for (ssize_t i = 0; i < count; ++i) {
      if (text[i] == DONE || text[i] == FAULT) return text[i];
    }
  }
  return 0;
}

int guest_serve(void) {
  const int answer = write(commands, "c\n", 2) == 2 ? await_answer() : 0;
  if (answer == 0) {
    kill(bochs, SIGKILL);
    waitpid(bochs, NULL, 0);
    close(commands);
    close(answers);
  }
  return answer;
}

static int launch(const char* folder) {
  int input[2], output[2];
  if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) return 0;
  if ((bochs = fork()) < 0) return 0;
  if (bochs == 0) {
    become_bochs(folder, input[0], output[1]);
    _exit(127);
  }
  // The input's other end stays open, so that writing to a Bochs that has ended raises no signal.
  close(output[1]);
  commands = input[1];
  answers = output[0];
  return guest_serve() == DONE;
}

int guest_start(void) {
  const char* temporary = getenv("TMPDIR");
  char folder[4096];
  snprintf(folder, sizeof folder, "%s/limbsmith-bochs-XXXXXX", temporary ? temporary : "/tmp");
  if (!mkdtemp(folder)) return -1;
  const int place = open(folder, O_RDONLY | O_CLOEXEC);
  const int rom = openat(place, "rom", O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
  const int disk = openat(place, "disk", O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  const int started = write(rom, bochs_firmware, FIRMWARE_SIZE) == FIRMWARE_SIZE &&
                      ftruncate(disk, MESSAGE_SIZE) == 0 && launch(folder);
  // Bochs has its files open by now, so nothing is left behind however this process ends.
  unlinkat(place, "rom", 0);
  unlinkat(place, "disk", 0);
  unlinkat(place, "disk.lock", 0);
  rmdir(folder);
  close(rom);
  close(place);
  if (!started) close(disk);
  return started ? disk : -1;
}
