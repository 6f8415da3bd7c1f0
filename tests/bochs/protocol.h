// What the host and firmware.S agree on. A message is the start of the guest's disk: a header,
// then for each region its address, its size and its bytes, padded to 8, then a zero. The guest
// copies the regions into place, calls the function if there is one, and writes the message back.
#ifndef LIMBSMITH_BOCHS_PROTOCOL_H
#define LIMBSMITH_BOCHS_PROTOCOL_H

// The header, in bytes.
#define AT_SECTORS 0
#define AT_FUNCTION 8
#define AT_THREAD 16  // the base of fs, where a stack protector looks
#define AT_RESULT 24  // what the function returned, or the address of a fault
#define AT_ARGUMENTS 32
#define MOST_ARGUMENTS 32
#define AT_REGIONS (AT_ARGUMENTS + 8 * MOST_ARGUMENTS)

// The guest's answer on port 0xe9. Bochs itself prints neither byte.
#define DONE 1
#define FAULT 2

// The guest's own memory is mapped one to one, and ends where a program can begin.
#define INTERRUPTS 0x1000
#define TABLES 0x100000  // the first three map the guest's own memory
#define MESSAGE 0x200000
#define MESSAGE_SIZE 0x100000
#define OWN_END 0x400000  // and the top of its stack
#define MEMORY_SIZE 0x8000000

#define FIRMWARE_SIZE 0x10000

#endif
