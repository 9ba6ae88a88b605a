"""Turns a trained model into small, fast ONNX files, and shows that they give the same answers."""

from ._library import version

__all__ = ["version"]
