"""Notices by email, through the server that the operator names in `ADSUM_SMTP`."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", re.ASCII)


def check(address: str) -> None:
    """Refuse an address that is not one, or that there is no server to reach."""
    if not (os.environ.get("ADSUM_SMTP") and os.environ.get("ADSUM_MAIL_FROM")):
        raise ValueError("this campus sends no email: it needs ADSUM_SMTP and ADSUM_MAIL_FROM")
    if not _ADDRESS.fullmatch(address):
        raise ValueError("that is not an email address")


def send(address: str, lines: Iterable[str]) -> None:
    """Send one email. Beyond loopback, the server must offer STARTTLS and a valid certificate."""
    import smtplib
    import ssl
    from email.message import EmailMessage

    check(address)
    server = urlsplit("//" + os.environ["ADSUM_SMTP"].removeprefix("smtp://"))
    message = EmailMessage()
    message["From"], message["To"] = os.environ["ADSUM_MAIL_FROM"], address
    message["Subject"] = "News from your iMatch agent"
    message.set_content("\n".join(lines))
    with smtplib.SMTP(server.hostname or "", server.port or 587, timeout=20) as smtp:
        if server.hostname not in ("localhost", "127.0.0.1", "::1"):
            smtp.starttls(context=ssl.create_default_context())
        if server.username:
            smtp.login(unquote(server.username), unquote(server.password or ""))
        smtp.send_message(message)
