"""Shows Cohort's Views, containers and halves in gdb. See docs/debugging.md.

Nothing here calls the program, so it all works in a core file. It needs debug information only
for the user's own files, and takes what the optimiser has left.
"""

import itertools
import math
import re
import struct

import gdb
import gdb.printing

DEFAULT_SPACE = "@COHORT_CHOSEN_SPACE@"
# Reading a GPU's memory from the host does not always fail: it may give zeros.
GPU_SPACES = {"Cuda", "CudaSpace", "HIP", "HIPSpace"}
# Editors lift gdb's own limit, and would then wait for a billion elements.
MOST_ELEMENTS = 10000
LONGEST_LABEL = 200


def plain(value):
    """What `value` refers to, if it is a reference."""
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    return value


def type_name(value):
    return value.type.strip_typedefs().unqualified().tag or ""


def number(value):
    """An integer or address, or None if the optimiser has dropped it."""
    try:
        return int(value)
    except gdb.error:
        return None


def product(numbers):
    return None if None in numbers else math.prod(numbers)


def listed(numbers):
    return "(" + ", ".join("?" if n is None else str(n) for n in numbers) + ")"


def label_of(tracker):
    """The label in quotes, or what there is in its place."""
    bits = number(tracker["bits_"])
    if bits is None:
        return "<label optimized out>"
    if bits <= 1:
        return "<unmanaged>"
    # See SharedAllocation: the text's address follows the virtual table's.
    text = gdb.lookup_type("char").pointer()
    try:
        address = gdb.Value(bits & ~1).cast(text.pointer())[1]
        label = bytes(itertools.takewhile(
            bool, (int(address[i]) & 0xFF for i in range(LONGEST_LABEL))))
    except gdb.error:
        return "<label unreadable>"
    return '"' + label.decode(errors="replace").replace('"', '\\"') + '"'


def space_of(view):
    """The name of a View's memory space, or else of its execution space."""
    name = type_name(view)
    element = str(view["data_"].type.strip_typedefs().target().strip_typedefs().unqualified())
    properties = name.replace(element, "", 1) if "cohort::" in element else name
    spaces = re.findall(r"cohort::(\w+Space|Cuda|HIP|Emulator|Serial|Threads|OpenMP)\b", properties)
    return spaces[-1] if spaces else DEFAULT_SPACE


def geometry_of(mapping):
    """The extents and strides, as core/view/mapping.hpp stores them."""
    layout, shape = re.search(r"Mapping<([\w:]+), cohort::detail::Shape<(.*?)>",
                              type_name(mapping)).groups()
    dynamic, *static = map(int, re.findall(r"\d+", shape))
    rank = dynamic + len(static)
    numbers = mapping["numbers_"]
    stored = [number(numbers[i]) for i in range(numbers.type.strip_typedefs().range()[1] + 1)]
    extents, stored = stored[:dynamic] + static, stored[dynamic:]
    if layout.endswith("LayoutStride"):
        return extents, stored[:rank]
    is_left = layout.endswith("LayoutLeft")
    strides = [product(extents[:r] if is_left else extents[r + 1:]) for r in range(rank)]
    if dynamic != 0:
        first = 1 if is_left else 0
        strides[first:first + len(stored)] = stored
    return extents, strides


class ViewPrinter:
    """A line about the array, and then its elements in the order of their indices."""

    kind = "View"

    def __init__(self, view):
        self.label = label_of(view["tracker_"])
        self.space = space_of(view)
        self.data = view["data_"]
        self.extents, self.strides = geometry_of(view["map_"])
        self.begins = [0] * len(self.extents)

    def shape(self):
        return f"extents {listed(self.extents)}, strides {listed(self.strides)}"

    def element(self, offsets):
        return self.data[sum(i * stride for i, stride in zip(offsets, self.strides))]

    def obstacle(self):
        """Why the elements cannot be shown, if so."""
        if None in [number(self.data), *self.extents, *self.strides, *self.begins]:
            return "elements optimized out"
        if 0 in self.extents:
            return "empty"
        if self.space in GPU_SPACES:
            return "elements on the GPU"
        try:
            first = self.element([0] * len(self.extents))
            gdb.selected_inferior().read_memory(first.address, 1)
        except gdb.error:
            return "elements unreadable"
        return None

    def to_string(self):
        if number(self.data) == 0 and self.label == "<unmanaged>":
            return f"{self.kind} <unallocated>"
        obstacle = self.obstacle()
        return (f"{self.kind} {self.label} on {self.space}, {self.shape()}"
                + (f" <{obstacle}>" if obstacle else ""))

    def children(self):
        if self.obstacle():
            return
        # One more than gdb's limit makes it print "...".
        limit = gdb.parameter("print elements")
        size = product(self.extents)
        for position in range(min(size, limit + 1 if limit else MOST_ELEMENTS)):
            offsets = []
            for extent in reversed(self.extents):
                position, offset = divmod(position, extent)
                offsets.insert(0, offset)
            indices = [offset + begin for offset, begin in zip(offsets, self.begins)]
            yield "[" + ",".join(map(str, indices)) + "]", self.element(offsets)
        if not limit and size > MOST_ELEMENTS:
            yield "[...]", f"{size - MOST_ELEMENTS} more"

    def at(self, indices):
        if self.obstacle():
            raise gdb.GdbError(self.to_string())
        offsets = [index - begin for index, begin in zip(indices, self.begins)]
        if len(indices) != len(self.extents) or not all(
                0 <= offset < extent for offset, extent in zip(offsets, self.extents)):
            raise gdb.GdbError(f"{listed(indices)} is no index of {self.to_string()}")
        return self.element(offsets)


class OffsetViewPrinter(ViewPrinter):
    kind = "OffsetView"

    def __init__(self, value):
        super().__init__(value["view_"])
        self.begins = [number(value["begins_"]["elements_"][r]) for r in range(len(self.extents))]

    def shape(self):
        return f"begins {listed(self.begins)}, {super().shape()}"


class DynRankViewPrinter(ViewPrinter):
    kind = "DynRankView"

    def __init__(self, value):
        super().__init__(value["view_"])
        rank = number(value["rank_"]["value_"])
        self.extents, self.strides, self.begins = (
            numbers[:rank] for numbers in (self.extents, self.strides, self.begins))


class DynamicViewPrinter(ViewPrinter):
    """Its table holds the size, and then the address of each chunk."""

    kind = "DynamicView"

    def __init__(self, value):
        super().__init__(value["host_table_"])
        self.label = label_of(value["chunks_"]["tracker_"])
        self.space = space_of(value["table_"])
        self.pointer = value["chunks_"]["data_"].dereference()["data_"].type
        self.chunk = 1 << int(value["shift_"])
        self.extents = [0 if self.obstacle() == "empty" else number(self.data[0])]

    def shape(self):
        return f"extents {listed(self.extents)}, in chunks of {self.chunk}"

    def element(self, offsets):
        chunk, offset = divmod(offsets[0], self.chunk)
        return self.data[1 + chunk].cast(self.pointer)[offset]


class DualViewPrinter:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        try:
            side = int(self.value["newer_"]["data_"]["side"])
        except gdb.error:  # It keeps no record where both sides are one array.
            side = 0
        return "DualView" + {1: ", modified on the host", 2: ", modified on the device"}.get(side, "")

    def children(self):
        return ((side, self.value[side]) for side in ("h_view", "d_view"))


class ScatterViewPrinter(ViewPrinter):
    kind = "ScatterView's first copy"

    def __init__(self, value):
        super().__init__(value["first_"])


class CustomViewPrinter:
    """Only the program's own code can find the elements of a layout or accessor of its own."""

    def __init__(self, value):
        self.value = value

    def to_string(self):
        return "View " + label_of(self.value["tracker_"])

    def children(self):
        return ((name, self.value[name + "_"]) for name in ("data", "mapping", "accessor"))


def view_printer(value):
    is_custom = "mapping_" in value.type.strip_typedefs().keys()
    return CustomViewPrinter(value) if is_custom else ViewPrinter(value)


class HalfPrinter:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        bits = number(self.value["bits_"])
        if bits is None:
            return "<optimized out>"
        if type_name(self.value).endswith("<5>"):
            return "%.5g" % struct.unpack("e", struct.pack("H", bits))
        return "%.4g" % struct.unpack("f", struct.pack("I", bits << 16))


PRINTERS = {
    "View": view_printer,
    "OffsetView": OffsetViewPrinter,
    "DynRankView": DynRankViewPrinter,
    "Experimental::DynamicView": DynamicViewPrinter,
    "DualView": DualViewPrinter,
    "ScatterView": ScatterViewPrinter,
    "basic_half": HalfPrinter,
}


class Printers(gdb.printing.PrettyPrinter):
    def __call__(self, value):
        """The printer for `value`. Without one, gdb shows its members."""
        try:
            value = plain(value)
            template = re.fullmatch(r"cohort::([\w:]+)<.*>", type_name(value))
            printer = template and PRINTERS.get(template[1])
            return printer(value) if printer else None
        except gdb.error:
            return None


class At(gdb.Function):
    """$at(view, index...) is one element of a View, OffsetView, DynRankView or DynamicView."""

    def invoke(self, view, *indices):
        printer = Printers("cohort")(view)
        if not isinstance(printer, ViewPrinter):
            raise gdb.GdbError("Give $at a View, and then its indices.")
        return printer.at([int(index) for index in indices])


gdb.printing.register_pretty_printer(gdb.current_objfile(), Printers("cohort"), replace=True)
At("at")
