UNLISTEN {{2fa=>"2fa"}};
