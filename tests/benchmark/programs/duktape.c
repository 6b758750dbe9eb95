// The Duktape JavaScript engine on scripts that use its compiler, executor, heap and built-ins.
#include <duktape/duktape.c>

#include "driver.h"

static const struct {
  const char* name;
  const char* source;
} kScripts[] = {
    {"calls", "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(28)"},
    {"sieve",
     "(function () { var n = 600000, composite = new Uint8Array(n), count = 0;"
     "  for (var i = 2; i < n; i++) {"
     "    if (composite[i]) continue;"
     "    count++; for (var j = 2 * i; j < n; j += i) composite[j] = 1; }"
     "  return count; })()"},
    {"floats",
     "(function () { var total = 0;"
     "  for (var y = -1; y < 1; y += 0.02) for (var x = -2; x < 1; x += 0.02) {"
     "    var a = 0, b = 0, k = 0;"
     "    while (k < 80 && a * a + b * b < 4) {"
     "      var t = a * a - b * b + x; b = 2 * a * b + y; a = t; k++; }"
     "    total += Math.sqrt(k); }"
     "  return total.toFixed(6); })()"},
    {"objects",
     "(function () {"
     "  function Tree(d) { this.d = d; if (d) { this.l = new Tree(d - 1);"
     "                                          this.r = new Tree(d - 1); } }"
     "  Tree.prototype.size = function () {"
     "    return this.d ? 1 + this.l.size() + this.r.size() : 1; };"
     "  var total = 0; for (var i = 0; i < 12; i++) total += new Tree(12).size();"
     "  return total; })()"},
    {"sort",
     "(function () { var list = [], seed = 7;"
     "  for (var i = 0; i < 20000; i++) list.push(seed = (seed * 1103 + 12345) % 65521);"
     "  list.sort(function (a, b) { return a - b; });"
     "  return list.filter(function (v) { return v & 1; })"
     "             .reduce(function (h, v) { return (h * 31 + v) | 0; }, 0); })()"},
    {"strings",
     "(function () { var words = [], counts = {};"
     "  for (var i = 0; i < 30000; i++) words.push((i * 7919 % 4099).toString(36) + '\\u00e9');"
     "  var text = words.join(' ').toUpperCase().replace(/([A-M])(\\d+)/g, '$2-$1');"
     "  text.split(' ').forEach(function (w) { counts[w] = (counts[w] || 0) + 1; });"
     "  return Object.keys(counts).length + encodeURIComponent(text); })()"},
    {"json",
     "(function () { var rows = [], text;"
     "  for (var i = 0; i < 2000; i++)"
     "    rows.push({id: i, ratio: i / 7, tags: ['a' + i, null, i % 2 == 0],"
     "               when: new Date(i * 8.64e8).toISOString()});"
     "  for (var k = 0; k < 6; k++) rows = JSON.parse(text = JSON.stringify(rows));"
     "  return text; })()"},
    {"errors",
     "(function () { var total = 0;"
     "  for (var i = 0; i < 8000; i++) {"
     "    try { total += eval(i % 3 ? '(' + i + ' << 2) ^ 5' : 'null.x' + i); }"
     "    catch (e) { total += e.name.length; } finally { total++; } }"
     "  return total; })()"},
};

enum { kRounds = 3, kScriptCount = sizeof kScripts / sizeof kScripts[0] };

int main(void) {
  duk_context* context = duk_create_heap_default();
  for (size_t run = 0; run < kRounds * kScriptCount; ++run) {
    const size_t i = run % kScriptCount;
    const int failed = duk_peval_string(context, kScripts[i].source);
    duk_size_t size = 0;
    const char* result = duk_safe_to_lstring(context, -1, &size);
    if (failed) {
      printf("%s failed: %s\n", kScripts[i].name, result);
      return 1;
    }
    MixBytes(result, size);
    Report(kScripts[i].name);
    duk_pop(context);
  }
  duk_destroy_heap(context);
  return 0;
}
