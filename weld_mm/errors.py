"""The one exception for mistakes that the user can mend."""


class UserError(Exception):
    """Its message names the file or option at fault. The command line prints it and exits with status 2."""
