"""An aioxmpp client that knows nothing of Adsum: `python aioxmpp_client.py USER PORT`.

It prints a line of JSON for each thing that it hears, and answers requests as SPADE 3 would.
"""

import asyncio
import json
import sys

import aioxmpp
import aioxmpp.forms.xso as forms
from aioxmpp.connector import STARTTLSConnector

TITLE = "spade:x:metadata"


def say(**fields):
    print(json.dumps(fields), flush=True)


def message(to, body, **metadata):
    stanza = aioxmpp.Message(to=aioxmpp.JID.fromstr(to), type_=aioxmpp.MessageType.CHAT)
    stanza.body[None] = json.dumps(body)
    form = forms.Data(type_=forms.DataType.FORM)
    form.title = TITLE
    for name, value in metadata.items():
        form.fields.append(forms.Field(var=name, type_=forms.FieldType.TEXT_SINGLE, values=[value]))
    stanza.xep0004_data = [form]
    return stanza


async def main(user, port):
    client = aioxmpp.PresenceManagedClient(
        aioxmpp.JID.fromstr(f"{user}@localhost"),
        aioxmpp.make_security_layer("password", no_verify=True),
        override_peer=[("127.0.0.1", port, STARTTLSConnector())],
    )
    inbox = asyncio.Queue()
    dispatcher = client.summon(aioxmpp.dispatcher.SimpleMessageDispatcher)
    dispatcher.register_callback(aioxmpp.MessageType.CHAT, None, inbox.put_nowait)
    client.summon(aioxmpp.PresenceClient).on_available.connect(
        lambda who, stanza: who.domain != "localhost" and inbox.put_nowait(stanza)
    )

    async def hear():
        stanza = await inbox.get()
        [form] = stanza.xep0004_data
        fields = {field.var: field.values[0] for field in form.fields}
        thread = stanza.thread and stanza.thread.identifier
        say(act=fields["performative"], body=stanza.body.any(), thread=thread)
        return stanza, fields

    async with client.connected():
        ada = {"@type": "greet", "name": "Ada"}
        greet = message("greeter@agents.localhost", ada, performative="request")
        greet.thread = aioxmpp.stanza.Thread()
        greet.thread.identifier = "t1"
        await client.send(greet)
        await hear()

        client.summon(aioxmpp.RosterClient).subscribe(greet.to)
        say(status=(await inbox.get()).status.any())

        entry = {"services": [{"name": "count", "type": "count"}]}
        register = {"@type": "register", "description": entry}
        await client.send(message("df@agents.localhost", register, performative="request"))
        await hear()

        asked, fields = await hear()
        thread = fields["_thread_node"]
        await client.send(message(str(asked.from_), 7, performative="inform", _thread_node=thread))

        asked, _ = await hear()
        refusal = aioxmpp.stanza.Error(condition=aioxmpp.ErrorCondition.NOT_ACCEPTABLE)
        await client.send(asked.make_error(refusal))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
