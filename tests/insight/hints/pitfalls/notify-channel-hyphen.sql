LISTEN {{my-channel=>"my-channel"}};
