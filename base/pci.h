// The speed of PCI Express links, from Linux's sysfs.
#pragma once

// Returns the bytes a second, one way, of the fastest device whose folder matches the shell pattern, or 0 if
// that is unknown.
double pci_link_rate(const char *pattern);
