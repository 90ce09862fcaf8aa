"""What a server and the clients on its machine agree on."""

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7477

APPLICATION = "blackboard"
"""Names the data folder in the user's data directory."""

ADDRESS_FILE = "address"
TOKEN_FILE = "admin.token"
