"""Runs inside gdb, on debuggee.cpp."""

import os
import pathlib
import re
import subprocess
import tempfile

import gdb

ELEMENTS = "{[0,0] = 0, [0,1] = 1, [0,2] = 2, [1,0] = 3, [1,1] = 4, [1,2] = 5}"
SHOWN = {
    "right": 'View "right", extents (2, 3), strides (3, 1) = ' + ELEMENTS,
    "left": r'View "say \"é\"", extents (3, 2), strides (1, 3) = {[0,0] = 0, [0,1] = 3, [1,0] = 1,',
    "fixed": "extents (2, 2), strides (2, 1) = {[0,0] = 0, [0,1] = 1, [1,0] = 2, [1,1] = 3}",
    "mixed": "extents (1, 2, 2), strides (4, 2, 1) = {[0,0,0] = 0, [0,0,1] = 1, [0,1,0] = 2,",
    "scalar": "extents (), strides () = {[] = 0}",
    "block": '"right", extents (2, 2), strides (3, 1) = {[0,0] = 1, [0,1] = 2, [1,0] = 4, [1,1] = 5}',
    "column": 'View "right", extents (2), strides (3) = {[0] = 2, [1] = 5}',
    "unmanaged": "View <unmanaged>, extents (2), strides (1) = {[0] = 4, [1] = 5}",
    "none": "View <unallocated>",
    "empty": 'View "empty", extents (0, 5), strides (5, 1) <empty>',
    "huge": "[0,199] = 0...}",
    "halves": "{[0] = 0, [1] = 1}",
    "bhalf": "= -1.5",
    "offset": "begins (-1, 10), extents (2, 3), strides (3, 1) = {[-1,10] = 0, [-1,11] = 1,",
    "ranked": 'DynRankView "right", extents (2, 3), strides (3, 1) = ' + ELEMENTS,
    "growing": '"growing", extents (3), in chunks of 2 = {[0] = 0, [1] = 0, [2] = 7}',
    "scatter": '"scatter", extents (2), strides (1) = {[0] = 0, [1] = 0}',
    "dual": 'd_view = View "dual", extents (2), strides (1) = {[0] = 0, [1] = 5}}',
}


def run(command):
    return gdb.execute(command, to_string=True)


def expect(text, wanted):
    assert wanted in text, f"\n{text}\nlacks\n{wanted}"


def check_printers():
    for name, wanted in SHOWN.items():
        expect(re.sub(r" on \w+,", ",", run(f"print samples.{name}")), wanted)
    if "custom" in gdb.parse_and_eval("samples").referenced_value().type.keys():  # It needs mdspan.
        expect(run("print samples.custom"), 'View "custom" = {data = 0x')
    expect(run("print $at(samples.offset, 0, 12)"), "= 5")
    expect(run("with print elements unlimited -- print samples.huge"), f"{2**60 - 10000} more")


def check_faulting_line():
    assert gdb.selected_thread().num != 1, "the bad index should be on a worker thread"
    frame = gdb.selected_frame()
    while not ((place := frame.find_sal()).symtab and "debuggee" in place.symtab.filename):
        frame = frame.older()
    expect(pathlib.Path(place.symtab.fullname()).read_text().splitlines()[place.line - 1],
           "The faulting line")


def check_messages():
    program = gdb.current_progspace().filename
    output = subprocess.run(program, capture_output=True, text=True, check=True).stdout
    problem = 'View "target": index (1000) is outside its extents (1000), in '
    for label in "on a worker", "queued", "by default":
        expect(output, f'{problem}the kernel "{label}". To stop')
    expect(output, problem + "a kernel without a label.")
    expect(output, "index (1, 10) is outside its ranges [-1, 1), [10, 13). To stop")
    aborted = subprocess.run(f"ulimit -c 0; COHORT_ON_ERROR=abort exec '{program}'", shell=True,
                             capture_output=True, text=True, check=False)
    expect(aborted.stderr, problem + 'the kernel "on a worker"')


def main():
    for name, value in ("COHORT_NUM_THREADS", "2"), ("COHORT_INLINE", "off"):
        os.environ[name] = value
        run(f"set environment {name} {value}")
    check_messages()
    run("set host-charset UTF-8")
    run("break inspect")
    run("break cohort_bad_index")
    run("run")
    check_printers()
    with tempfile.NamedTemporaryFile() as core:
        run(f"generate-core-file {core.name}")
        run("continue")
        check_faulting_line()
        run("kill")
        run(f"core-file {core.name}")
        check_printers()
    print("All checks passed")


main()
