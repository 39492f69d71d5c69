"""libvirt's XML for a user's own VM, without the devices that could reach the host."""

import uuid
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.sax.saxutils import quoteattr

from humangap.common.errors import Refusal
from vm_gateway.backends.interface import Spec

SERVER_PORT = 5000
QEMU = "{http://libvirt.org/schemas/domain/qemu/1.0}"
KEPT = ("memory", "vcpu", "os", "features", "cpu", "clock", "sysinfo", "devices")
OPTIONS = f"{QEMU}commandline"  # kept too, since Apple's controller can only be given there
KEPT_DEVICES = ("disk", "controller", "input", "video", "tpm")
NETWORK = f"user,id=server,restrict=on,hostfwd=tcp:127.0.0.1:{SERVER_PORT}-:{SERVER_PORT}"
NO_KEYS = "<firmware><feature enabled='no' name='enrolled-keys'/></firmware>"
TPM = "<tpm model='tpm-crb'><backend type='emulator' version='2.0'/></tpm>"


def for_disk(disk: Path, kind: str, *, gigabytes: int, cores: int, uefi: bool, tpm: bool) -> str:
    """A domain for a bare disk, with devices for which every system has a driver."""
    return f"""
<domain>
  <memory unit='GiB'>{gigabytes}</memory>
  <vcpu>{cores}</vcpu>
  <cpu mode='host-passthrough'><topology sockets='1' cores='{cores}' threads='1'/></cpu>
  <os{" firmware='efi'" * uefi}><type arch='x86_64' machine='q35'>hvm</type>{NO_KEYS * uefi}</os>
  <features><acpi/><apic/></features>
  <devices>
    <disk type='file' device='disk'>
      <driver name='qemu' type={quoteattr(kind)}/>
      <source file={quoteattr(str(disk))}/>
      <target dev='sda' bus='sata'/>
    </disk>
    <video><model type='vga' vram='65536'/></video>
    {TPM * tpm}
  </devices>
</domain>"""


def confined(xml: str) -> Element:
    """The domain without networks, shared folders, CD drives, host devices and displays."""
    try:
        domain = ElementTree.fromstring(xml)  # noqa: S314  # the operator's own
    except ElementTree.ParseError as error:
        raise Refusal(f"The domain is not XML ({error}). Save it with virsh dumpxml.") from error
    domain.attrib.clear()
    domain[:] = [it for it in domain if it.tag in (*KEPT, OPTIONS)]
    for devices in domain.iterfind("devices"):
        devices[:] = filter(_is_kept, devices.findall("*"))
    disks = domain.findall("devices/disk")
    if not disks or len(disks) != len(domain.findall("devices/disk/source[@file]")):
        raise Refusal("The domain needs a disk, and each must be a file. Convert it with qemu-img.")
    if domain.find("devices/tpm/backend[@type='passthrough']") is not None:
        raise Refusal("The domain uses the host's TPM. Give it an emulated one.")
    return domain


def _is_kept(device: Element) -> bool:
    is_the_hosts = device.get("type") in ("evdev", "passthrough")
    is_drive = device.get("device", "disk") != "disk"  # for CDs or floppies
    return device.tag in KEPT_DEVICES and not is_drive and not is_the_hosts


def disks(domain: Element) -> list[tuple[Path, str]]:
    """Each disk's file and format."""
    found = []
    for disk in domain.iterfind("devices/disk"):
        source, driver = disk.findall("source")[0], disk.find("driver")
        kind = "raw" if driver is None else driver.get("type", "raw")
        found.append((Path(source.attrib["file"]), kind))
    return found


def boot_files(domain: Element) -> list[Path]:
    names = (domain.findtext(f"os/{it}") for it in ("kernel", "initrd", "loader", "nvram"))
    return [Path(it.strip()) for it in names if it and it.strip()]


def describe(xml: str, spec: Spec, acceleration: str, folder: Path) -> str:
    """The XML for one throw-away copy, which writes only to `folder`."""
    domain, is_kvm = confined(xml), acceleration == "kvm"
    domain.set("type", "kvm" if is_kvm else "qemu")
    SubElement(domain, "name").text = f"humangap-{uuid.uuid4().hex[:8]}"
    SubElement(domain, "on_poweroff").text = "restart"
    for cpu in () if is_kvm else domain.iterfind("cpu"):
        cpu.attrib = {"mode": "maximum"}
    for nvram in domain.iterfind("os/nvram"):
        nvram.set("template", (nvram.text or "").strip() or nvram.get("template", ""))
        nvram.text = str(folder / "nvram")
    (devices,) = domain.findall("devices")
    for number, disk in enumerate(devices.iterfind("disk")):
        disk[:] = [it for it in disk if it.tag not in ("driver", "source", "backingStore")]
        SubElement(disk, "driver", name="qemu", type="qcow2", cache="unsafe")
        SubElement(disk, "source", file=str(folder / f"disk-{number}"))
    for model in devices.iterfind("video/model"):
        model[:] = [Element("resolution", x=str(spec.width), y=str(spec.height))]
    if devices.find("input[@type='tablet']") is None:
        SubElement(devices, "input", type="tablet", bus="usb")
    SubElement(devices, "graphics", type="vnc", socket=str(folder / "screen"))
    SubElement(devices, "memballoon", model="none")
    # libvirt cannot forward a port. It is open only inside this VM's own network namespace.
    options = domain.find(OPTIONS)
    options = SubElement(domain, OPTIONS) if options is None else options
    for word in ("-netdev", NETWORK, "-device", "e1000e,netdev=server,addr=0x18"):
        SubElement(options, f"{QEMU}arg", value=word)
    return ElementTree.tostring(domain, "unicode")
