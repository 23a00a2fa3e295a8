"""A fitted segmentation that labels new rows, and its JSON file."""

from keenmeans._tables.model.model import Model, load_model, model_path

__all__ = ["Model", "load_model", "model_path"]
