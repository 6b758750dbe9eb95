-- Drives a second, headless Neovim by its keys. tools/test-editors runs this.
local plugin, dagc, server, folder = unpack(arg)

local editor = vim.fn.jobstart({ vim.v.progpath, "--clean", "-n", "--headless", "--embed",
  "--cmd", "lua vim.opt.runtimepath:prepend(" .. vim.inspect(plugin) .. ")" }, { rpc = true })

local function lua(code, ...)
  return vim.rpcrequest(editor, "nvim_exec_lua", code, { ... })
end

local function press(keys)
  vim.rpcrequest(editor, "nvim_input", keys)
end

-- The lines of a buffer that have a highlight, or all of them.
local function lines(name, highlight)
  return lua([[
    local name, highlight = ...
    local buffer = vim.fn.bufnr(name)
    if buffer < 0 then return "" end
    local all = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
    local marked = {}
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { details = true })) do
      if mark[4].hl_group == highlight then table.insert(marked, all[mark[2] + 1]) end
    end
    return table.concat(highlight == "" and all or marked, "\n")
  ]], name, highlight or "")
end

local PANE = "dagd://preview"

local function expect(what, name, highlight, pattern)
  local found = vim.wait(30000, function()
    return lines(name, highlight):match(pattern) ~= nil
  end, 20)
  assert(found, ("%s: no %q in\n%s"):format(what, pattern, lines(PANE)))
  io.write("ok: ", what, "\n")
end

local function write(name, text)
  vim.fn.writefile(vim.split(text, "\n"), folder .. "/" .. name)
end

write("a.ll", [[
define i32 @"😀"(i32 %x) {
  %"é😀" = and i32 %x, 15
  %y = xor i32 %"é😀", 256
  ret i32 %y
}
define i32 @count(i32 %x) {
  %bits = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %bits
}]])
write("b.h", "#define FACTOR 1001")
write("b.c", '#include "b.h"\nint scale(int x) {\n  return x * FACTOR;\n}')

lua([[
  local dagc, server, folder = ...
  require("dagd").setup({ path = dagc, server = server })
  vim.fn.chdir(folder)
]], dagc, server, folder)

press(":edit a.ll<CR>j:DagdPreview<CR>")
expect("the pane marks the cursor's instruction", PANE, "DagdLinked", "^[^\n]*andl +%$15[^\n]*$")
press("j")
expect("the mark follows the cursor", PANE, "DagdLinked", "^[^\n]*%$256[^\n]*$")
press("k$ciw62<Esc>")
expect("an edit after wide characters adds a row", PANE, "DagdAdded", "%$62")
expect("and removes one", PANE, "DagdRemoved", "andl")
press("Ax<Esc>")
expect("an error keeps the last code", PANE, "DagdStale", "%$62")
expect("and is a diagnostic", "a.ll", "DiagnosticUnderlineError", "62x")
press("x<C-w>l/256<CR>")
expect("the last code is current again", PANE, "DagdTitle", "😀")
press("gg/256<CR>")
expect("a row marks its line", "a.ll", "DagdLinked", "^  %%y = xor[^\n]*$")
press("<C-w>h7G:DagdTarget x86-64-v3<CR>")
expect("another function and CPU", PANE, "DagdLinked", "popcntl +%%edi")
press(":DagdSyntax<CR>")
expect("Intel syntax", PANE, "DagdLinked", "popcnt +eax, edi")
assert(vim.list_contains(lua("return vim.fn.getcompletion('DagdTarget sm', 'cmdline')"), "sm_80"))
press(":DagdTarget sm_80<CR>")
expect("a GPU", PANE, "DagdLinked", "popc.b32")

press(":DagdTarget default<CR>:edit b.c<CR>3G")
expect("C", PANE, "DagdLinked", "1001")
press(":edit b.h<CR>$ciw2002<Esc>:buffer b.c<CR>3G")
expect("an unsaved header", PANE, "DagdLinked", "2002")
press(":DagdPreview<CR>")
expect("closing removes the marks", "b.c", "DagdLinked", "^$")
press(":DagdPreview<CR>")
expect("it opens again", PANE, "DagdLinked", "2002")

assert(lua("return vim.v.errmsg") == "", lua("return vim.v.errmsg"))
assert(lua("return #vim.lsp.get_clients()") == 1)
press(":qa!<CR>")
vim.fn.jobwait({ editor }, 5000)
