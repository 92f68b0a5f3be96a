import asyncio
import email

import pytest

from adsum import Platform, Refused
from adsum_agents.imatch.agent import IMatch
from adsum_ontologies import imatch as say
from tests.imatch.campus import User


async def test_a_notice_arrives_by_email(monkeypatch):
    letters = asyncio.Queue()

    async def smtp(reader, writer):
        writer.write(b"220 test\r\n")
        while line := await reader.readline():
            if line.lower().startswith(b"data"):
                writer.write(b"354 go on\r\n")
                letters.put_nowait(email.message_from_bytes(await reader.readuntil(b"\r\n.\r\n")))
            writer.write(b"221 bye\r\n" if line.lower().startswith(b"quit") else b"250 ok\r\n")
        writer.close()

    async with await asyncio.start_server(smtp, "127.0.0.1", 0) as server, Platform() as platform:
        await platform.spawn(IMatch, "imatch")
        profile = {"interests": "algebra", "seeks": ["study-partner"]}
        ada = await User.join(platform, "ada", **profile)
        by_email = say.NotifyBy(channel="email", address="ada@example.org")
        monkeypatch.delenv("ADSUM_SMTP", raising=False)
        with pytest.raises(Refused, match="ADSUM_SMTP"):
            await ada.ask(by_email)
        monkeypatch.setenv("ADSUM_SMTP", f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("ADSUM_MAIL_FROM", "imatch@example.org")
        with pytest.raises(Refused, match="not an email address"):
            await ada.ask(
                say.NotifyBy(channel="email", address="a@example.org\nBcc: b@example.org")
            )
        await ada.ask(by_email)
        await User.join(platform, "ben", **profile)
        letter = await letters.get()
    assert letter["To"] == "ada@example.org"
    assert "A new match for study-partner: ben." in letter.get_payload()
