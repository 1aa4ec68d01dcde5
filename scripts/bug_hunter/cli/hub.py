"""Serve pooled experience to a team, and manage its keys.

examples:
  bug-hunter hub issue web-team      print a new key, once
  bug-hunter hub                     serve on this machine only
  bug-hunter hub --host 0.0.0.0 --cert hub.pem --cert-key hub.key
  bug-hunter hub keys
  bug-hunter hub revoke web-team     what it contributed leaves the pool
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.core.approval import user_dir
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.extras import require_extra
from bug_hunter.core.network import is_loopback
from bug_hunter.core.terminal import say
from bug_hunter.hub.database import Key, open_hub
from bug_hunter.stages.arguments import between

_DATABASE = "hub.sqlite"
_HOST, _PORT, _RATE = "127.0.0.1", 8377, 60


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("serve", "issue", "keys", "revoke"), default="serve")
    add("name", nargs="?", metavar="NAME", help="whose key to issue or revoke")
    add("--db", type=Path, metavar="FILE", help=f"default: {_DATABASE} in your settings folder")
    add("--host", default=_HOST, help=f"default: {_HOST}")
    add("--port", type=between(int, 0, 65535), default=_PORT, help=f"default: {_PORT}")
    rate = f"requests a minute for each key (default: {_RATE})"
    add("--rate", type=between(int, 1, 10**6), default=_RATE, metavar="N", help=rate)
    add("--cert", type=Path, metavar="FILE", help="a TLS certificate chain, as PEM")
    add("--cert-key", type=Path, metavar="FILE", help="its private key, if that is not in it")
    add("--behind-proxy", action="store_true", help="a proxy in front of the hub provides TLS")


def run(args: Namespace) -> ExitCode:
    database = args.db or user_dir() / _DATABASE
    if (args.action in ("issue", "revoke")) != (args.name is not None):
        raise InputError(f"`hub {args.action}` takes {'no' if args.name else 'a'} NAME")
    if args.action == "serve":
        _serve(args, database)
        return ExitCode.OK
    with open_hub(database, create=args.action == "issue") as hub:
        if args.action == "issue":
            print(hub.issue(args.name), flush=True)
            say("It is shown only this once. Give it to `bug-hunter api --url URL`.")
        elif args.action == "revoke":
            hub.revoke(args.name)
            say(f"The key of {args.name} is revoked, and its counts have left the pool.")
        else:
            print("\n".join(map(_described, hub.keys())) or "No key has been issued.")
    return ExitCode.OK


def _described(key: Key) -> str:
    use = f"last used {key.used}" if key.used else "never used"
    return f"{key.name:<20} issued {key.issued}  {f'revoked {key.revoked}' if key.revoked else use}"


def _serve(args: Namespace, database: Path) -> None:
    if args.cert_key and not args.cert:
        raise InputError("--cert-key needs --cert")
    if not (is_loopback(args.host) or args.cert or args.behind_proxy):
        raise InputError(
            f"plain HTTP on {args.host or 'every address'} would show keys to the network",
            remedy="Give --cert, or --behind-proxy if something in front provides TLS.",
        )
    require_extra("hub")
    from bug_hunter.hub.server import RateLimit, listen, make_app, make_server

    with open_hub(database, create=True) as hub:
        has_keys = bool(hub.keys())
    server = make_server(make_app(database, RateLimit(args.rate)), args.cert, args.cert_key)
    with listen(args.host, args.port) as listener:
        host = f"[{args.host}]" if ":" in args.host else args.host
        url = f"{'https' if args.cert else 'http'}://{host}:{listener.getsockname()[1]}"
        say(f"Serving {database} at {url}")
        if not has_keys:
            say("It has no key yet: run `bug-hunter hub issue NAME`.")
        server.run([listener])
