(SELECT t.id FROM _track t JOIN _input i ON i.id = t.input_id WHERE format = 'ninja')
