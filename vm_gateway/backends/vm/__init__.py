"""Desktops as real virtual machines, under libvirt and QEMU."""
