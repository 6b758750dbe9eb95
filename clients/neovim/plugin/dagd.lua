if vim.g.loaded_dagd then
  return
end
vim.g.loaded_dagd = true

vim.api.nvim_create_user_command("DagdPreview", function()
  require("dagd").toggle()
end, { desc = "Open or close the pane of machine code" })

vim.api.nvim_create_user_command("DagdTarget", function(command)
  require("dagd").select_target(command.fargs[1])
end, {
  desc = "Choose the CPU or GPU to preview",
  nargs = "?",
  complete = function(lead)
    return vim.tbl_filter(function(name)
      return vim.startswith(name, lead)
    end, require("dagd").target_names())
  end,
})

vim.api.nvim_create_user_command("DagdSyntax", function()
  require("dagd").toggle_syntax()
end, { desc = "Switch between AT&T and Intel syntax" })

-- By name, since Neovim takes some .ll files for another language.
vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  group = vim.api.nvim_create_augroup("dagd.attach", {}),
  pattern = "*.ll",
  callback = function(event)
    vim.schedule(function()
      require("dagd").attach(event.buf)
    end)
  end,
})
