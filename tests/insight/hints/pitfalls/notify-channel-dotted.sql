NOTIFY {{app.jobs=>"app.jobs"}}, 'x';
