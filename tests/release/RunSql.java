import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Runs a Flink SQL script on an embedded cluster, and prints the rows. */
public class RunSql {
    public static void main(String[] arguments) {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        tables.getConfig().set("parallelism.default", "1");
        for (String statement : arguments[0].split(";\n")) {
            tables.executeSql(statement).collect().forEachRemaining(System.out::println);
        }
        System.exit(0);
    }
}
