(SELECT run FROM _input WHERE format = 'ninja')
