// The Bochs process.
#ifndef LIMBSMITH_BOCHS_GUEST_H
#define LIMBSMITH_BOCHS_GUEST_H

// Starts Bochs and waits for the firmware. Gives its disk, open, or -1.
int guest_start(void);

// Lets the guest serve the message on its disk. Gives DONE, FAULT, or 0 if it is gone.
int guest_serve(void);

#endif
