-- By default ENABLE_BROKER does not wait for other sessions, and says so.
CREATE DATABASE shop;
ALTER DATABASE shop SET DISABLE_BROKER;
\session other
USE shop;
\session main
ALTER DATABASE shop SET ENABLE_BROKER;
SELECT is_broker_enabled FROM sys.databases WHERE name = 'shop';
