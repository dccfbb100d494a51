from turns.errors import Refused


class BadFile(Refused):
    """A file can't be imported. The message gives the cause, and the place if there is one."""

    code = "bad_file"

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(f"{cause.removesuffix('.')} ({place})." if place else cause)
        self.cause, self.place = cause, place
