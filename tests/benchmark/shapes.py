"""Huge functions of the shapes that make back ends crawl, as LLVM IR of any size."""

from typing import Callable, Iterator

Lines = Iterator[str]


def stores(count: int) -> Lines:
    yield "define void @f(ptr %base, i32 %x) {"
    for i in range(count):
        yield f"  %p{i} = getelementptr i32, ptr %base, i64 {i}"
        yield f"  store i32 {'%x' if i % 7 == 0 else i}, ptr %p{i}"
    yield "  ret void\n}"


def switch(count: int) -> Lines:
    """Dense runs of cases, with gaps between them."""
    yield "declare i32 @g(i32)\ndefine i32 @f(i32 %x) {\nentry:\n  switch i32 %x, label %join ["
    yield from (f"    i32 {i + i // 16 * 100}, label %case{i}" for i in range(count))
    yield "  ]"
    for i in range(count):
        yield f"case{i}:\n  %v{i} = call i32 @g(i32 {i})\n  br label %join"
    incoming = "".join(f", [ %v{i}, %case{i} ]" for i in range(count))
    yield f"join:\n  %r = phi i32 [ 0, %entry ]{incoming}\n  ret i32 %r\n}}"


def live_across_calls(count: int) -> Lines:
    yield "declare i64 @g(i64)\ndefine i64 @f(i64 %s0) {"
    yield from (f"  %v{i} = call i64 @g(i64 {i})" for i in range(count))
    for i in range(count):
        yield f"  %m{i} = xor i64 %s{i}, %v{i}\n  %s{i + 1} = call i64 @g(i64 %m{i})"
    yield f"  ret i64 %s{count}\n}}"


def wide_multiplies(count: int) -> Lines:
    yield "define i256 @f(i256 %v0, i256 %y) {"
    for i in range(count):
        yield f"  %a{i} = xor i256 %v{i}, %y\n  %v{i + 1} = mul i256 %a{i}, %v{i}"
    yield f"  ret i256 %v{count}\n}}"


def long_vector(count: int) -> Lines:
    vector = f"<{count} x i32>"
    yield "define void @f(ptr %p, ptr %q) {"
    yield f"  %a = load {vector}, ptr %p, align 4\n  %b = load {vector}, ptr %q, align 4"
    yield f"  %sum = add {vector} %a, %b\n  %product = mul {vector} %sum, %a"
    yield f"  store {vector} %product, ptr %p, align 4\n  ret void\n}}"


def loop_nest(depth: int) -> Lines:
    yield "define void @f(ptr %p, i32 %n) {\nhead0:\n  br label %head1"
    for i in range(1, depth + 1):
        yield f"head{i}:\n  %i{i} = phi i32 [ 0, %head{i - 1} ], [ %next{i}, %latch{i} ]"
        yield f"  br label %{f'head{i + 1}' if i < depth else f'latch{i}'}"
    for i in range(depth, 0, -1):
        yield f"latch{i}:\n  store volatile i32 %i{i}, ptr %p\n  %next{i} = add i32 %i{i}, 1"
        yield f"  %more{i} = icmp slt i32 %next{i}, %n"
        yield f"  br i1 %more{i}, label %head{i}, label %latch{i - 1}"
    yield "latch0:\n  ret void\n}"


def small_blocks(count: int) -> Lines:
    yield "define i32 @f(ptr %p, i32 %v0) {\njoin0:"
    for i in range(count):
        yield f"  %c{i} = icmp ult i32 %v{i}, {i + 9}"
        yield f"  br i1 %c{i}, label %then{i}, label %join{i + 1}"
        yield f"then{i}:\n  %x{i} = load volatile i32, ptr %p\n  br label %join{i + 1}"
        yield f"join{i + 1}:\n  %v{i + 1} = phi i32 [ %v{i}, %join{i} ], [ %x{i}, %then{i} ]"
    yield f"  ret i32 %v{count}\n}}"


def large_aggregate(count: int) -> Lines:
    array = f"[{count} x i64]"
    yield f"define void @f(ptr %p, ptr %q, i64 %x) {{\n  %a0 = load {array}, ptr %p"
    edits = count // 4
    for i in range(edits):
        yield f"  %a{i + 1} = insertvalue {array} %a{i}, i64 %x, {4 * i}"
    yield f"  store {array} %a{edits}, ptr %q\n  ret void\n}}"


# Each shape, with its full size.
SHAPES: list[tuple[Callable[[int], Lines], int]] = [
    (stores, 40_000),
    (switch, 20_000),
    (live_across_calls, 10_000),
    (wide_multiplies, 4_000),
    (long_vector, 40_000),
    (loop_nest, 5_000),
    (small_blocks, 40_000),
    (large_aggregate, 20_000),
]
