"""The libraries that the bundled host profiles drop into, and how each is built and tested."""

from __future__ import annotations

from .aws_lc import AwsLc
from .blst import Blst
from .host import Host
from .libsodium import Libsodium
from .openssl import OpenSsl
from .pqclean import PqClean
from .rustcrypto import RustCrypto

# Quickest first.
HOSTS: tuple[type[Host], ...] = (PqClean, Blst, RustCrypto, Libsodium, AwsLc, OpenSsl)
