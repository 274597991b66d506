"""The wheel's command `eindb`. It is outside the package, so that it does not wait for NumPy."""

import os
import signal
import sys

# Where the bundled libcurl looks for the authorities to trust.
DEBIAN_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def main() -> None:
    if not os.path.exists(DEBIAN_CERTIFICATES):
        import ssl

        if certificates := ssl.get_default_verify_paths().cafile:
            os.environ.setdefault("EINDB_CA_FILE", certificates)
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "eindb", "bin", "eindb")
    os.execv(program, [program, *sys.argv[1:]])
