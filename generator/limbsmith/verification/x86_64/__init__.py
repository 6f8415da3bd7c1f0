"""x86-64 in the System V convention."""

from . import scalar, shuffles, vector
from .processor import Processor


class X86(Processor):
    handlers = scalar.HANDLERS
    vector_handlers = vector.HANDLERS | shuffles.HANDLERS
