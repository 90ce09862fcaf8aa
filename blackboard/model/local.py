"""Defaults and file names that a server and the clients on its machine share."""

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7477

APPLICATION = "blackboard"
"""The name of the data folder in the user's data directory."""

ADDRESS_FILE = "address"
TOKEN_FILE = "admin.token"
