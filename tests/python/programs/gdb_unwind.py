"""Run by GDB: at every instruction of each function in KERNELS, the caller's frame is right."""

import os

import gdb

KEPT = ["sp", *(f"r{number}" for number in range(4, 12)), *(f"d{x}" for x in range(8, 16))]


def kept(frame):
    return [str(frame.read_register(name)) for name in KEPT]


steps = faults = 0
for symbol in os.environ["KERNELS"].split():
    gdb.execute(f"tbreak *{symbol}", to_string=True)
    gdb.execute("continue", to_string=True)
    entry, caller = kept(gdb.newest_frame()), int(gdb.newest_frame().read_register("lr")) & ~1
    while (frame := gdb.newest_frame()).pc() != caller:
        frame = frame.older()
        if frame and frame.pc() != caller:  # inside a routine
            frame = frame.older()
        steps += 1
        faults += not frame or frame.pc() != caller or kept(frame) != entry
        gdb.execute("stepi", to_string=True)
print(f"{steps} steps, {faults} faults")
