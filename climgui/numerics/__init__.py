"""Numerics that several analyses share."""
