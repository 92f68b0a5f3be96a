"""SPADE's embedded server, kept on loopback: `python -m tests.xmpp.embedded FOLDER PORT PORT`."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import loguru
import pyjabber.server
import trustme
import uvloop
from pyjabber.server_parameters import Parameters


async def main(folder, port, other):
    loguru.logger.remove()
    pyjabber.server.setup_query_local_ip = lambda: None
    pyjabber.server.ProcessPoolExecutor = ThreadPoolExecutor  # workers would outlive a kill
    certificate = trustme.CA().issue_cert("localhost")
    certificate.private_key_pem.write_to_path(f"{folder}/localhost_key.pem")
    certificate.cert_chain_pems[0].write_to_path(f"{folder}/localhost_cert.pem")
    pyjabber.server.CertGenerator.check_hostname_cert_exists = lambda *_: True
    settings = Parameters(
        host="localhost",
        client_port=port,
        server_port=other,
        database_in_memory=True,
        cert_path=folder,
    )
    server = pyjabber.server.Server(settings)
    server._http_server = None  # its port is fixed
    serving = asyncio.create_task(server.start())
    await server.ready.wait()
    print("ready", flush=True)
    await serving


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1], *map(int, sys.argv[2:])))  # as SPADE does; TLS needs it
