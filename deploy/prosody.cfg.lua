-- XMPP for the domain "localhost", with the platform's agents at agents.localhost.
-- Add an account: docker compose exec prosody prosodyctl adduser NAME@localhost

data_path = "/data"
certificates = "/data"
log = { info = "*console" }
network_settings = { nagle = false }

interfaces = { "0.0.0.0" }
c2s_ports = { 5222 }
component_interfaces = { "0.0.0.0" }
component_ports = { 5347 }

modules_enabled = { "roster", "saslauth", "tls", "disco", "ping" }
-- With no offline store, mail for an agent that is away fails at once.
modules_disabled = { "s2s", "offline" }
authentication = "internal_hashed"

VirtualHost "localhost"

Component "agents.localhost"
    component_secret = ENV_XMPP_SECRET
    component_conflict_resolve = "kick_old"
