"""x86-64 in the System V convention."""

from . import control, scalar, shuffles, vector
from .processor import Processor


class X86(Processor):
    handlers = scalar.HANDLERS | control.HANDLERS
    vector_handlers = vector.HANDLERS | shuffles.HANDLERS
