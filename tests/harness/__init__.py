"""Tests of the Makefile and of scripts/."""
