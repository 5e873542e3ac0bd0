"""The errors that trapcount raises on purpose. Each message is one line meant for the user."""


class TrapcountError(Exception):
    """Something that the user can mend."""


class PhotoError(TrapcountError):
    """A file cannot be read as a photo."""


class ModelError(TrapcountError):
    """A model is missing, damaged or of an unknown kind."""


class LabelError(TrapcountError):
    """Labels cannot be read or used."""
