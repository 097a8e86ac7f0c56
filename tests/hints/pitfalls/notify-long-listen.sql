LISTEN ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc{{c=>}};
