peak_bytes, -- Bytes live at the heap's peak.
peak_count, -- Blocks live at the heap's peak.
end_bytes, -- Bytes never freed: live when the recording ended.
end_count, -- Blocks never freed.
estimated -- 1 if the figures come from samples.
