"""What a description asks for: a field, a ring, a tower, a curve, XTR, or a host's functions."""

from __future__ import annotations

from ..description.model import Description
from ..planning.saved import Saved
from .curves.interface import CurveInterface
from .cyclic.interface import RingHostInterface, RingInterface
from .hosts.interface import HostInterface
from .interface import Interface
from .towers.interface import TowerHostInterface, TowerInterface
from .xtr.interface import XtrInterface


def interface_for(description: Description, prefix: str, own: Saved | None = None) -> Interface:
    if description.ring and description.host:
        return RingHostInterface(description, description.ring, description.host, prefix)
    if description.ring:
        return RingInterface(description, description.ring)
    if description.tower and description.host:
        return TowerHostInterface(description, description.tower, description.host, prefix)
    if description.tower:
        return TowerInterface(description, description.tower)
    if description.host:
        return HostInterface(description, description.host, prefix, own)
    if description.curve:
        return CurveInterface(description, description.curve, own)
    return XtrInterface(description) if description.xtr else Interface(description)
