"""What a description asks for: a field's or a ring's API, a curve, XTR, or a host's functions."""

from __future__ import annotations

from ..description.model import Description
from ..planning.saved import Saved
from .curves.interface import CurveInterface
from .cyclic.interface import RingHostInterface, RingInterface
from .hosts.interface import HostInterface
from .interface import Interface
from .xtr.interface import XtrInterface


def interface_for(description: Description, prefix: str, own: Saved | None = None) -> Interface:
    if description.ring and description.host:
        return RingHostInterface(description, description.ring, description.host, prefix)
    if description.ring:
        return RingInterface(description, description.ring)
    if description.host:
        return HostInterface(description, description.host, prefix, own)
    if description.curve:
        return CurveInterface(description, description.curve, own)
    return XtrInterface(description) if description.xtr else Interface(description)
