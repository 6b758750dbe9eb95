-- Live machine code for the function at the cursor, from `dagc lsp`. See docs/editors.md.
local api = vim.api
local pane = require("dagd.pane")

local M = {}

local languages = { llvm = true, c = true, cpp = true, cuda = true }

local settings = { path = "dagc" }
local target = { triple = "", cpu = "", intelSyntax = false }

local function client()
  return vim.lsp.get_clients({ name = "dagd" })[1]
end

local function notify(method, params)
  local running = client()
  if running then
    running:notify(method, params)
  end
end

local function is_previewable(buffer)
  return api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ""
    and api.nvim_buf_get_name(buffer) ~= ""
    and (languages[vim.bo[buffer].filetype] or vim.endswith(api.nvim_buf_get_name(buffer), ".ll"))
end

local function send_cursor()
  if pane.is_open() and vim.lsp.get_clients({ name = "dagd", bufnr = 0 })[1] then
    local params = vim.lsp.util.make_position_params(0, "utf-16")
    pane.link_from_source(params.position.line)
    notify("dagd/cursor", params)
  end
end

--- `options` may have `path`, `clang` and `server`.
function M.setup(options)
  settings = vim.tbl_extend("force", settings, options or {})
end

function M.attach(buffer)
  if not is_previewable(buffer) then
    return
  end
  local command = { settings.path, "lsp" }
  for _, name in ipairs({ "clang", "server" }) do
    if settings[name] then
      table.insert(command, ("--%s=%s"):format(name, settings[name]))
    end
  end
  vim.lsp.start({
    name = "dagd",
    cmd = command,
    cmd_cwd = "/", -- From there, no relative path leads into the project.
    flags = { debounce_text_changes = 0 },
    on_init = function(started)
      started:notify("dagd/target", target)
    end,
    on_attach = vim.schedule_wrap(send_cursor),
    handlers = {
      ["dagd/preview"] = function(_, preview)
        pane.show(vim.uri_to_bufnr(preview.uri), preview.rows)
      end,
    },
  }, {
    bufnr = buffer,
    reuse_client = function(other)
      return other.name == "dagd" and not other:is_stopped()
    end,
  })
end

function M.toggle()
  if pane.is_open() then
    return pane.close()
  end
  local group = api.nvim_create_augroup("dagd.follow", {})
  pane.open(function()
    api.nvim_clear_autocmds({ group = group })
    notify("dagd/stopPreview", vim.empty_dict())
  end)
  -- All of them, since a header's unsaved edits count.
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    M.attach(buffer)
  end
  api.nvim_create_autocmd("FileType", {
    group = group,
    callback = function(event)
      M.attach(event.buf)
    end,
  })
  api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI", "TextChanged", "BufEnter" }, {
    group = group,
    callback = send_cursor,
  })
  send_cursor()
end

function M.target_names()
  local names = { "default" }
  local running = client()
  for _, each in ipairs(running and running.server_capabilities.experimental.dagdTargets or {}) do
    vim.list_extend(names, each.cpus)
  end
  return names
end

--- `name` is "default", or any CPU or GPU. Without one, it asks.
function M.select_target(name)
  if not name then
    return vim.ui.select(M.target_names(), { prompt = "Target and CPU" }, function(picked)
      if picked then
        M.select_target(picked)
      end
    end)
  end
  target.cpu = name
  local is_gpu = vim.startswith(name, "sm_")
  target.triple = is_gpu and "nvptx64-nvidia-cuda" or "x86_64-unknown-linux-gnu"
  if name == "default" then
    target.cpu, target.triple = "", ""
  end
  notify("dagd/target", target)
end

function M.toggle_syntax()
  target.intelSyntax = not target.intelSyntax
  notify("dagd/target", target)
end

return M
