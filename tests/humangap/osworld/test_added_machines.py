import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from humangap.common.errors import Refusal
from humangap.osworld import DesktopEnv, DesktopError
from humangap.protocol import actions
from scoring.evaluation import guests
from tests.support import NOTE, bundled, definition, rule, step
from vm_gateway.backends.interface import Spec
from vm_gateway.backends.vm import own_vm_domain, register
from vm_gateway.images import image_build, image_store
from vm_gateway.input import action_events
from vm_gateway.observation import accessibility

DOMAIN = """<domain type='kvm' id='3'><name>theirs</name><memory>1048576</memory>
<os><type>hvm</type></os><devices>
<disk type='file' device='disk'><driver type='qcow2'/><source file='{}'/><target dev='vda'/></disk>
<disk type='file' device='cdrom'><source file='/installer.iso'/></disk>
<input type='evdev'><source dev='/dev/input/event3'/></input>
<interface type='bridge'/><filesystem/><hostdev/><graphics type='spice' port='5900'/>
</devices></domain>"""


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(image_store, "images_folder", lambda: tmp_path / "images")
    base, top = tmp_path / "base.qcow2", tmp_path / "top.qcow2"
    subprocess.check_output(["qemu-img", "create", "-f", "qcow2", base, "1M"])
    subprocess.check_output(["qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", base, top])
    return top


def add(disk, system="ubuntu"):
    return register.add(DOMAIN.format(disk), "theirs", system, lambda *_: None)


def test_a_copy_of_a_domain_keeps_nothing_that_reaches_the_host(disk):
    xml = own_vm_domain.describe(DOMAIN.format(disk), Spec(800, 600), "tcg", Path("/own"))
    devices = [it.tag for it in ElementTree.fromstring(xml).find("devices")]
    assert devices == ["disk", "input", "graphics", "memballoon"]
    assert (str(disk) in xml, "/own/disk-0" in xml, "restrict=on" in xml) == (False, True, True)


def test_an_image_is_known_by_the_content_of_all_its_disks(disk, monkeypatch):
    first = add(disk)
    assert add(disk).digest == first.digest
    subprocess.check_output(["qemu-io", "-c", "write 0 1k", disk.with_name("base.qcow2")])
    assert add(disk).digest != first.digest
    monkeypatch.setenv("HUMANGAP_IMAGE", "theirs")
    assert image_store.current().digest == add(disk).digest
    monkeypatch.setenv("HUMANGAP_IMAGE", "other")
    with pytest.raises(Refusal, match="no image has that name"):
        image_store.current()


def test_a_file_that_is_no_machine_is_refused(tmp_path):
    (packed := tmp_path / "Ubuntu.qcow2.zip").write_bytes(b"PK" * 999)
    with pytest.raises(Refusal, match="Unpack it"):
        register.described(str(packed), "ubuntu")
    with pytest.raises(Refusal, match="more than a disk"):
        register.described(str(packed), "macos")
    with pytest.raises(Refusal, match="needs a disk"):
        own_vm_domain.confined("<domain/>")


def test_a_task_needs_a_machine_of_its_system(disk, make_task):
    def lacking(task, system, backend="libvirt"):
        return guests.unmet_requirements(task, task.instance(0), add(disk, system), backend)

    windows = make_task(snapshot="excel", config=[step("open", path="c:\\book.xlsx")])
    linux = make_task(snapshot="os", config=[step("execute", command="gsettings org.gnome.a")])
    assert lacking(windows, "windows") == lacking(linux, "ubuntu") == []
    assert lacking(windows, "ubuntu") == ["a Windows desktop"]
    assert lacking(linux, "windows") == ["a Linux desktop"]
    assert "libvirt" in lacking(linux, "ubuntu", "sandbox")[0]
    assert "the built image" in lacking(bundled("total-expenses"), "ubuntu")[0]


def test_a_hypervisors_keyboard_gets_its_shift():
    asked = [actions.TypeText(text="a<"), actions.Hotkey(keys=["ctrl", "+"])]
    sent = [it for action in asked for it in action_events.on_a_us_keyboard(action)]
    chords = [it.keys for it in sent if it.kind == "hotkey"]
    assert chords == [["a"], ["shift", "<"], ["ctrl", "shift", "+"]]


def test_a_tree_of_windows_reads_like_one_of_linux():
    space = "https://accessibility.windows.example.org/ns/"
    button = '<button name="OK" st:visible="true" st:enabled="true" cp:screencoord="(1, 2)" '
    xml = f'<desktop xmlns:st="{space}state" xmlns:cp="{space}component">{button}'
    tree = accessibility.from_xml(f'{xml}cp:size="(3, 4)"/></desktop>')
    assert accessibility.to_table(tree).endswith('button\tOK\t""\t\t\t(1, 2)\t(3, 4)')
    assert accessibility.from_xml("<a>" * 5000).children == []


@pytest.fixture
def foreign_guest():
    if not (shutil.which("swtpm_setup") and Path("/usr/share/OVMF").exists()):
        pytest.skip("needs the packages swtpm-tools and ovmf")
    if not (disk := image_store.cache_folder() / "foreign-guest.qcow2").exists():
        build = Path(__file__).parents[2] / "foreign_guest" / "build"
        subprocess.run([*image_build.as_root(), build, disk], check=True)
    return disk


@pytest.mark.slow
@pytest.mark.desktop
def test_a_task_is_solved_on_a_foreign_vm_with_uefi_and_a_tpm(humangap, foreign_guest, monkeypatch):
    before, text = image_store.stamp(foreign_guest), "A<b>_1"
    image = humangap.json("image", "add", foreign_guest, "--uefi", "--tpm", "--memory", 1)
    monkeypatch.setenv("HUMANGAP_HOME", str(humangap.home))
    monkeypatch.setenv("HUMANGAP_IMAGE", image["name"])
    config = [step("write_file", files={NOTE: "put in\n"})]
    # A window that opens while Openbox is starting stays hidden until the next input.
    is_managed = "wmctrl -n 2 && [ $(wmctrl -d | wc -l) = 2 ]"
    config += [step("execute", command=f"until {is_managed}; do sleep 1; done", shell=True)]
    config += [step("launch", command="xterm -T target -geometry 40x10+500+400")]
    config += [step("activate_window", window_name="target")]
    near = "x:(599|600) y:(469|470) "  # a tablet's scale rounds down
    facts = f"ls -d /dev/tpm0 /sys/firmware/efi; xdotool getmouselocation | grep -cE '{near}'"
    evaluator = {"func": ["exact_match"] * 2, "result": [definition()["evaluator"]["result"]]}
    evaluator["result"] += [{"type": "vm_command_line", "command": facts, "shell": True}]
    found = (f"put in\n{text}\n", "/dev/tpm0\n/sys/firmware/efi\n1\n")
    evaluator["expected"] = [rule(expected=it) for it in found]
    env = DesktopEnv(screen_size=(1280, 800), allow_code=False)
    try:
        seen = env.reset(definition(config=config, evaluator=evaluator, snapshot="os"))
        assert 'name="xterm"' in seen["accessibility_tree"]
        started = psutil.Process().children(recursive=True)
        ports = {it.laddr.port for it in psutil.net_connections() if it.status == "LISTEN"}
        assert any("qemu" in it.name() for it in started)
        assert own_vm_domain.SERVER_PORT not in ports
        line = json.dumps(f"echo '{text}' >>note.txt\n")
        env.step(f"pyautogui.click(600, 470); pyautogui.write({line})")
        assert env.evaluate() == 1
        assert image_store.stamp(foreign_guest) == before
        manifest = Path(image["folder"], image_store.MANIFEST)
        manifest.write_text(manifest.read_text().replace(before, "1 1"))
        with pytest.raises(DesktopError, match="has changed"):
            env.reset(definition())
    finally:
        env.close()
        shutil.rmtree(image["folder"])
