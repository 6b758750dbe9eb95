// Calls function(argument) with the trap flag set.
__asm__(
    ".text\n.globl trace_call, trace_return\n.hidden trace_return\n"
    "trace_call:\n.cfi_startproc\n"
    "pushq %rbx\n.cfi_adjust_cfa_offset 8\n.cfi_offset %rbx, -16\n"
    "movl $0x1234, %ebx\nmovq %rdi, %rax\nmovq %rsi, %rdi\n"
    "pushfq\norl $0x100, (%rsp)\npopfq\n"
    "call *%rax\n"
    "trace_return:\n"
    "pushfq\n.cfi_adjust_cfa_offset 8\nandl $~0x100, (%rsp)\npopfq\n.cfi_adjust_cfa_offset -8\n"
    "popq %rbx\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n");
