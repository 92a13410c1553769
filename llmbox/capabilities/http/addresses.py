"""Which addresses a script may connect to. Nothing here touches the network."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

METADATA_NAMES = ("metadata", "metadata.google.internal", "metadata.goog", "instance-data")
_METADATA = tuple(
    ip_network(network)
    for network in (
        "100.100.100.200/32",  # Alibaba
        "168.63.129.16/32",  # Azure
        "192.0.0.192/32",  # Oracle
        "fd00:c1::a9fe:a9fe/128",  # Oracle
        "fd00:ec2::/32",  # AWS
        "fd20:ce::254/128",  # Google
    )
)
# IPv6 addresses that end in the IPv4 address they lead to: mapped, translated, compatible, NAT64.
_CARRIERS = tuple(
    ip_network(network)
    for network in ("::ffff:0:0/96", "::ffff:0:0:0/96", "::/96", "64:ff9b::/96", "64:ff9b:1::/48")
)


def parse_address(host: str) -> Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_forbidden(address: Address) -> bool:
    """Link-local and cloud metadata addresses, which hand out the machine's credentials."""
    address = _destination(address)
    return address.is_link_local or any(address in network for network in _METADATA)


def is_public(address: Address) -> bool:
    address = _destination(address)
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or site_local or is_forbidden(address))


def _destination(address: Address) -> Address:
    if isinstance(address, IPv4Address) or int(address) <= 1:
        return address
    if any(address in network for network in _CARRIERS):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or (address.teredo[1] if address.teredo else address)
