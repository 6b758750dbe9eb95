-- The side pane: a scratch buffer whose rows are linked to the lines of a source buffer.
local api = vim.api

local M = {}

local kinds = api.nvim_create_namespace("dagd.kinds")
local links = api.nvim_create_namespace("dagd.links")

local groups = {
  title = { "DagdTitle", "Title" },
  warning = { "DagdWarning", "DiagnosticWarn" },
  error = { "DagdError", "DiagnosticError" },
  added = { "DagdAdded", "DiffAdd" },
  removed = { "DagdRemoved", "DiffDelete" },
  stale = { "DagdStale", "Comment" },
  linked = { "DagdLinked", "Visual" },
}
for _, group in pairs(groups) do
  api.nvim_set_hl(0, group[1], { link = group[2], default = true })
end

local buffer, source, source_line
local rows = {} -- Each is { kind, text, source lines from 0 }.

local function is_loaded(candidate)
  return candidate ~= nil and api.nvim_buf_is_loaded(candidate)
end

local function unlink()
  for _, each in pairs({ buffer, source }) do
    if is_loaded(each) then
      api.nvim_buf_clear_namespace(each, links, 0, -1)
    end
  end
end

local function mark(target, namespace, line, kind)
  local options = { end_row = line + 1, hl_group = groups[kind][1], hl_eol = true, strict = false }
  api.nvim_buf_set_extmark(target, namespace, line, 0, options)
end

-- Returns the first row that it marks, from 1.
local function link()
  unlink()
  local first
  for number, row in ipairs(rows) do
    if vim.list_contains(row[3], source_line) then
      first = first or number
      mark(buffer, links, number - 1, "linked")
    end
  end
  if first and is_loaded(source) then
    mark(source, links, source_line, "linked")
  end
  return first
end

local function scroll(target, line)
  for _, window in ipairs(vim.fn.win_findbuf(target)) do
    if window ~= api.nvim_get_current_win() and line <= api.nvim_buf_line_count(target) then
      api.nvim_win_set_cursor(window, { line, 0 })
    end
  end
end

local function link_from_row()
  local row = rows[api.nvim_win_get_cursor(0)[1]]
  source_line = row and row[3][1]
  if link() and is_loaded(source) then
    scroll(source, source_line + 1)
  end
end

function M.is_open()
  return is_loaded(buffer)
end

function M.open(on_close)
  buffer, rows = api.nvim_create_buf(false, true), {}
  api.nvim_buf_set_name(buffer, "dagd://preview")
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].modeline = false
  vim.bo[buffer].undolevels = -1
  vim.bo[buffer].syntax = "dagd"
  local window = api.nvim_open_win(buffer, false, { split = "right", win = -1, style = "minimal" })
  vim.wo[window][0].wrap = false
  api.nvim_create_autocmd("CursorMoved", { buffer = buffer, callback = link_from_row })
  api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      unlink()
      buffer = nil
      on_close()
    end,
  })
end

function M.close()
  api.nvim_buf_delete(buffer, { force = true })
end

--- Marks the rows that came from a line of the source, from 0, and scrolls to them.
function M.link_from_source(line)
  source_line = line
  local first = link()
  if rows[1] and rows[1][1] == "error" then
    first = 1
  end
  if first then
    scroll(buffer, first)
  end
end

function M.show(source_buffer, new_rows)
  if not M.is_open() then
    return
  end
  unlink()
  source, rows = source_buffer, new_rows
  local texts = vim.tbl_map(function(row)
    return row[2]
  end, rows)
  vim.bo[buffer].modifiable = true
  api.nvim_buf_set_lines(buffer, 0, -1, true, texts)
  vim.bo[buffer].modifiable = false
  api.nvim_buf_clear_namespace(buffer, kinds, 0, -1)
  for number, row in ipairs(rows) do
    if groups[row[1]] then
      mark(buffer, kinds, number - 1, row[1])
    end
  end
  M.link_from_source(source_line)
end

return M
