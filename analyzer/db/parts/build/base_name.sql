-- `text` without its directories.
substr($forward_path,
  length(rtrim($forward_path, replace($forward_path, '/', ''))) + 1)
