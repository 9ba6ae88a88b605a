"""Turns a trained model into small, fast ONNX files, and shows that they give the same answers.

>>> report = onnxpress.convert("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
>>> onnxpress.load(report.folder, precision="int8")("a gripping, funny film").label
'POSITIVE'
"""

# The command starts through this file, and should not wait for modules that it never uses. So the
# names are imported at their first use, and not even `typing` is imported here.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:
    import importlib

    def __getattr__(name: str) -> object:
        if name == "compat":
            return importlib.import_module(".compat", __name__)
        if name == "__all__" or not name.startswith("_"):
            public = importlib.import_module("._public", __name__)
            if name == "__all__" or name in public.__all__:
                return globals().setdefault(name, getattr(public, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "compat"]
