"""Labelled photos and the file formats that hold them."""
