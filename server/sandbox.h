#pragma once

namespace dagd {

// From now on this process can compute, manage its memory and use the descriptors that it has.
// Every other system call fails with EPERM. Returns false if the kernel has no seccomp filters.
bool EnterSandbox();

}  // namespace dagd
