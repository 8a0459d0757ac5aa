"""relay.py PORT TARGET_PORT SECONDS: passes TCP on over loopback, and holds each direction's bytes back for that long."""
import asyncio
import sys

PORT, TARGET_PORT, DELAY = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])


async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    later = asyncio.get_running_loop().call_later
    while data := await source.read(1 << 16):
        later(DELAY, sink.write, data)
    later(DELAY, sink.close)


async def relay(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
    from_target, to_target = await asyncio.open_connection("127.0.0.1", TARGET_PORT)
    await asyncio.gather(pump(from_client, to_target), pump(from_target, to_client))


async def main() -> None:
    await (await asyncio.start_server(relay, "127.0.0.1", PORT)).serve_forever()


asyncio.run(main())
